"""`graph extract`: handing documents to an agent to read, and remembering which are done."""
