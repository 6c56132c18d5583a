"""Where Sideman meets the world: the command line, ports, replay and takes."""
