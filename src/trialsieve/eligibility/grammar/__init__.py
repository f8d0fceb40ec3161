"""From the words of one criterion to its rule.

The steps, in order: `pieces`, `folding`, `sentences`, `statements`, `clauses`, `phrases`; then
`repairs` and `caution` check the result. `items` runs them.
"""
