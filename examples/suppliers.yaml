# An invented decision with ratings: the suppliers and all figures are made up.
format: 1
goal: Choose a supplier

criteria: [Quality, Support, Delivery]

table: suppliers.csv

scales:
  Grade: [Excellent, Good, Fair, Poor]
  Speed: [Next day, A week, A month]

ratings:
  Quality: Grade
  Support: Grade
  Delivery: Speed

weights:
  Speed: {Next day: 1, A week: 0.6, A month: 0.15}

judgments:
  Choose a supplier:
    - [Quality, Support, 3]
    - [Quality, Delivery, 2]
    - [Support, Delivery, 1/2]
  Grade:
    - [Excellent, Good, 2]
    - [Excellent, Fair, 4]
    - [Excellent, Poor, 8]
    - [Good, Fair, 3]
    - [Good, Poor, 5]
    - [Fair, Poor, 3]
