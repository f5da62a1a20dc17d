colour: teal
