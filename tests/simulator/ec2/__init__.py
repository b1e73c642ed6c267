"""The parts of EC2 that moto lacks or gets wrong."""
