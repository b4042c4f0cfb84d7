"""R's random stream and the draws made from it."""
