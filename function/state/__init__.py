"""All that is stored: keys, labels, annotations, tags, records, and their migrations."""
