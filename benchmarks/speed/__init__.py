"""`make bench`: Facetry beside its peers and bare views. See docs/performance.md."""
