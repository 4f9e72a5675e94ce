"""AWS as plain values, with route lookup and quota counts."""
