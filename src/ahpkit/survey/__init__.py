"""The questions of a survey, shared by the exported forms and the web app."""
