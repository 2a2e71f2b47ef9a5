# An invented example: benefits, opportunities, costs and risks, each with a subnetwork.
format: 2
goal: Choose a depot
alternatives: [Harbour, Ring road, Old works]
bocr: additive

judgments:
  Choose a depot:
    - [Benefits, Opportunities, 2]
    - [Benefits, Costs, 1]
    - [Benefits, Risks, 3]
    - [Costs, Opportunities, 2]
    - [Opportunities, Risks, 1]
    - [Costs, Risks, 2]

subnetworks:
  Benefits:  # A network with feedback.
    clusters:
      Service: [Speed, Capacity]
      Sites: [Harbour, Ring road, Old works]
    links: {Service: Sites, Sites: Service}
    judgments:
      Speed: [[Harbour, Ring road, 2], [Harbour, Old works, 5], [Ring road, Old works, 3]]
      Capacity: [[Harbour, Ring road, 1], [Harbour, Old works, 3], [Ring road, Old works, 2]]
      Harbour: [[Speed, Capacity, 2]]
      Ring road: [[Speed, Capacity, 1]]
      Old works: [[Capacity, Speed, 3]]
  Opportunities:  # One comparison of the alternatives.
    judgments:
      Opportunities: [[Harbour, Ring road, 2], [Harbour, Old works, 4], [Ring road, Old works, 3]]
  Costs:  # Measured data.
    criteria: [Building, Running]
    weights:
      Costs: {Building: 0.6, Running: 0.4}
    measures:
      Building: {better: less, values: {Harbour: 9.0, Ring road: 4.5, Old works: 2.5}}
      Running: {better: less, values: {Harbour: 1.1, Ring road: 0.7, Old works: 0.8}}
  Risks:  # Under costs and risks, a judgment says which is the more costly or risky.
    judgments:
      Risks: [[Harbour, Ring road, 3], [Harbour, Old works, 2], [Old works, Ring road, 2]]
