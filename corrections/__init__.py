"""The way out of a wrong state: a reversal or a manual journal, which takes two people."""
