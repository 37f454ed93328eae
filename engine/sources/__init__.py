"""The pages that a report cites: finding, fetching and reading them."""
