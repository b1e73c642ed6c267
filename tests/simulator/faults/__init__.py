"""What can go wrong between a client and AWS, on a chosen call or at random."""
