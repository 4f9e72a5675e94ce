"""How the planner's intents become objects."""
