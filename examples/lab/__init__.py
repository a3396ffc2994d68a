"""Runs the example programs under planted faults, and checks what mpiwhy says of them."""
