"""R's generic functions: short forwarders to the methods of the same names."""
