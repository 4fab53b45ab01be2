"""Tasks on two or more variables: reduced as far as algebra goes, and the rest by cubature."""
