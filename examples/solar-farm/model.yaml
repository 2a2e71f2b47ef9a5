# An invented example. create_layers.py wrote the rasters.
format: 2
goal: Site a solar farm
criteria: [Sunshine, Slope, Land use, Road distance]

classes:
  Land use: [Farmland, Scrub, Forest]

layers:
  Sunshine: {file: sunshine.tif, better: more}
  Slope: {file: slope.tif, breaks: [5, 10, 20], scores: [1, 0.7, 0.3, 0]}
  Land use: {file: land-use.tif, categories: {1: Farmland, 2: Scrub, 3: Forest}}
  Road distance: {file: road-distance.tif, curve: {2: 1, 20: 0}}  # In units of 100 m.
exclude: [lake.tif]

judgments:
  Site a solar farm:
    - [Sunshine, Slope, 2]
    - [Sunshine, Land use, 2]
    - [Sunshine, Road distance, 5]
    - [Slope, Land use, 1]
    - [Slope, Road distance, 3]
    - [Land use, Road distance, 2]
  Land use:
    - [Scrub, Farmland, 2]
    - [Scrub, Forest, 7]
    - [Farmland, Forest, 4]
