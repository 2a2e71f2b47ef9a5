# An invented tender: 25 suppliers with measured data in tender.csv, and three buyers' judgments.
format: 2
goal: Award the tender

criteria: [Price, Lead time, Defect rate, Support]

table: tender.csv

measures:
  Price: {better: less, normalization: min-max}
  Lead time: {curve: {5: 1, 20: 0.6, 40: 0}}
  Defect rate: {better: less, normalization: min-max}

scales:
  Grade: [Excellent, Good, Fair, Poor]
ratings:
  Support: Grade
weights:
  Grade: {Excellent: 1, Good: 0.7, Fair: 0.4, Poor: 0.1}

constraints:
  ISO 9001: {equals: yes}
  Price: {max: 55}

blanks: worst

judgments:
  Award the tender:
    Ana:
      - [Price, Lead time, 2]
      - [Price, Defect rate, 1]
      - [Price, Support, 4]
      - [Lead time, Defect rate, 1/2]
      - [Lead time, Support, 2]
      - [Defect rate, Support, 4]
    Ben:
      - [Price, Lead time, 3]
      - [Price, Defect rate, 2]
      - [Price, Support, 5]
      - [Lead time, Defect rate, 1/2]
      - [Lead time, Support, 2]
      - [Defect rate, Support, 3]
    Chen:
      - [Price, Lead time, 2]
      - [Price, Defect rate, 1]
      - [Price, Support, 3]
      - [Lead time, Defect rate, 1/3]
      - [Lead time, Support, 2]
      - [Defect rate, Support, 5]
