"""Large traces with known contents, from tests/synthetic."""

from product import BUILD, run


def halo(folder, ranks, per_host, steps=10, size=65536, domain=""):
    """In each step every rank sends `size` bytes to each of four neighbours. The middle host is slow."""
    run(BUILD / "tests" / "generate_trace", folder, "halo", ranks, per_host, steps, size, domain)
    return folder


def ping_pong(folder, rounds):
    """12 events a round."""
    run(BUILD / "tests" / "generate_trace", folder, "ping-pong", rounds)
    return folder
