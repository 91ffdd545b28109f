"""From stored issues to spans, episodes and their statistics. Pure: "now" is an argument."""
