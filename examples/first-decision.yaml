# An invented decision.
format: 1
goal: Laptop
criteria: [Price, Screen, Battery]
alternatives: [Aero, Brick, Crane]

measures:
  Price:
    better: less
    values: {Aero: 1400, Brick: 800, Crane: 1100}

judgments:
  Laptop:
    - [Screen, Price, 2]
    - [Price, Battery, 2]
    - [Screen, Battery, 3]
  Screen:
    - [Aero, Brick, 4]
    - [Aero, Crane, 2]
    - [Crane, Brick, 3]
  Battery:
    - [Crane, Aero, 2]
    - [Crane, Brick, 5]
    - [Aero, Brick, 2]
