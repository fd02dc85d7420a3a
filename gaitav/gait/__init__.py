"""Gender and age from one inertial sensor."""
