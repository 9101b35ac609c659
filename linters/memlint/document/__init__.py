"""A lossless model of one file: its bytes, frontmatter, blocks and links, with exact spans."""
