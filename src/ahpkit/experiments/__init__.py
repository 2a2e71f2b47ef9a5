"""The simulations of Kurata and Hamada (2018), and of Favret, Rodríguez and Labat."""
