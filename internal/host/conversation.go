package host

// Conversation is what an agent and its user have said.
type Conversation interface{}
