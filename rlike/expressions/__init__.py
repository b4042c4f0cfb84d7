"""R's values, and the evaluator for the expressions inside a formula."""
