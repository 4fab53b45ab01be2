"""Integrals over two or three variables, in double precision and with error control."""
