"""What simulate prints: the timeline, the route tables, and the result."""
