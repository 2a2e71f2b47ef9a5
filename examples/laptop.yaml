# An invented decision: the laptops, the prices and the judgments are all made up.
format: 1
goal: Choose a laptop

criteria:
  Price:
  Quality: [Screen, Battery, Keyboard]
  Service:

alternatives: [Aero, Brick, Crane]

measures:
  Price:
    better: less
    values: {Aero: 1400, Brick: 800, Crane: 1100}
  Battery:
    better: more
    values: {Aero: 16, Brick: 7, Crane: 11}

weights:
  Service: {Aero: 0.3, Brick: 0.3, Crane: 0.4}

# [A, B, 3] says that A is 3 times as important as B; for the reverse, write 1/3.
judgments:
  Choose a laptop:
    - [Price, Quality, 1/2]
    - [Price, Service, 3]
    - [Quality, Service, 4]
  Quality:
    - [Screen, Battery, 2]
    - [Screen, Keyboard, 3]
    - [Battery, Keyboard, 2]
  Screen:
    - [Aero, Brick, 4]
    - [Aero, Crane, 2]
    - [Brick, Crane, 1/3]
  Keyboard:
    - [Aero, Brick, 1/3]
    - [Aero, Crane, 1/2]
    - [Brick, Crane, 2]
