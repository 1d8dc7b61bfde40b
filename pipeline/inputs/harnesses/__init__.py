"""The logs of eval harnesses, read as tables without the tools that wrote them."""
