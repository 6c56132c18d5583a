"""Where Sideman meets the world: the command line, ports, replay and takes."""

__version__ = "0.1.0"
