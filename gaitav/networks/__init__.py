"""The networks for a face and a voice, as methods of the core. See docs/face_and_voice.md."""
