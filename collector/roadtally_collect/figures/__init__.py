"""From stored records to figures that carry their coverage."""
