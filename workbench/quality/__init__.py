"""What has gone bad in the graph. One module a report; none of them writes."""
