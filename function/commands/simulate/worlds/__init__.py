"""What is in AWS when a simulation starts: a world file, a snapshot, or a made-up world."""
