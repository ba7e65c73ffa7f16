"""The brief of quotations that needs no model."""
