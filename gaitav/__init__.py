"""Gender and age recognition from a walk, a voice and a face.

Import the part that you need (`gaitav.gait`, `gaitav.audio`, `gaitav.vision`): this module loads none of them.
"""

__version__ = "0.1.0"
