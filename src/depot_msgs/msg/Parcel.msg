# A label that is followed along the belt. The fields are those of SortDecision.

string id
string tf_frame
# Whether this image shows it.
bool seen
# Until then, what follows is only what the decision would be now. Act on ~/decisions alone.
bool decided
string sort_code
string chute
string reason
