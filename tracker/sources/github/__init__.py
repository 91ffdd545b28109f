"""GitHub: GraphQL with a token, REST without."""
