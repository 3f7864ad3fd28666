"""The recognisers that held is compared with. Each runs in a process of its own, on one core."""
