"""The function: a request is decoded, its kind decides, and objects are made from that."""
