"""Each package, as it is built for a release, installed outside the checkout."""
