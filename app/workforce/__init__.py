"""The client of the workforce API: the request, what a reply means, and how fast requests may go."""
