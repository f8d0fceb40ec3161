"""The language that notes and criteria share: concepts, context, quantities and time."""
