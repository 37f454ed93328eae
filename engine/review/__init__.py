"""What a person does with labels: the queue, rulings, corrections and checks."""
