"""What the screens say about an item, as marked text."""
