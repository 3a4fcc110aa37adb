"""What ended jobs were allocated, how long they waited and how they ended."""
