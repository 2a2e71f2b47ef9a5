# An invented network: the criteria rank the ways to travel, and each way shows which criteria stand out in it.
format: 1
goal: Choose a commute

clusters:
  Criteria: [Cost, Time, Comfort]
  Ways: [Bike, Bus, Car]

links:
  Criteria: [Ways]
  Comfort: [Cost, Time]
  Ways: [Criteria]

alternatives: Ways

judgments:
  Criteria / clusters: [[Ways, Criteria, 3]]
  Cost: [[Bike, Bus, 3], [Bike, Car, 8], [Bus, Car, 3]]
  Time: [[Bike, Bus, 2], [Bike, Car, 1/3], [Bus, Car, 1/4]]
  Comfort / Ways: [[Bike, Bus, 1/2], [Bike, Car, 1/6], [Bus, Car, 1/4]]
  Comfort / Criteria: [[Cost, Time, 1/2]]
  Bike: [[Cost, Time, 4], [Cost, Comfort, 6], [Time, Comfort, 2]]
  Bus: [[Cost, Time, 3], [Cost, Comfort, 2], [Time, Comfort, 1]]
  Car: [[Cost, Time, 1/4], [Cost, Comfort, 1/5], [Time, Comfort, 1]]
