"""The reference route: any number of digits by quadrature, in mpmath."""
