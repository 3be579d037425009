"""From a query to scores."""
