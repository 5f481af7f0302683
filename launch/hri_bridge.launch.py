"""Starts the bridge. Any setting that is not an argument here goes in params_file."""

import os

from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.conditions import evaluate_condition_expression
from launch.launch_context import LaunchContext
from launch.launch_description import LaunchDescription
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

# Each is the flag of that name. One that is left empty keeps the value in params_file, or the bridge's default.
LISTS = {
    'plugins': 'Plugin files, folders or repositories, separated by commas',
    'study': 'Study files, separated by commas',
    'interactions': 'Interactions files, separated by commas',
}
VALUES = {
    'address': 'The address to listen on, 127.0.0.1 if empty; any other needs tokens or allow_anonymous',
    'port': 'The port to listen on, 9090 if empty',
    'tokens': 'The tokens file',
    'allow_anonymous': 'true lets anyone who reaches the address command the robots',
    'data_dir': 'The folder for trials, captures and the e-stop',
}


def split_paths(text: str) -> list[str]:
    """Reads `a,b` or `[a, b]`. A path that exists is kept whole, commas and all."""
    if os.path.exists(os.path.expanduser(text)):
        return [text]
    return [path.strip(' \'"') for path in text.strip('[]').split(',')]


def bridge(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    settings = [(name, path) for name in LISTS for path in split_paths(given[name])]
    settings += [(name, given[name]) for name in VALUES]
    return [Node(
        package='hri_bridge',
        executable='hri_bridge',
        name='hri_bridge',
        namespace=given['namespace'] or None,
        arguments=['serve'] + [f'--{name}={os.path.expanduser(value)}' for name, value in settings if value],
        # Given as `parameters`, a missing file would only be a warning, and the bridge would start without it.
        ros_arguments=['--params-file', os.path.expanduser(given['params_file'])] if given['params_file'] else None,
        respawn=evaluate_condition_expression(context, [LaunchConfiguration('respawn')]),
        respawn_delay=1.0,
        output='screen',
        # An app may take 17 s to end.
        sigterm_timeout='20',
    )]


def generate_launch_description() -> LaunchDescription:
    described = {**LISTS, **VALUES, 'params_file': 'A ROS parameter file', 'namespace': "The node's namespace"}
    return LaunchDescription([
        *(DeclareLaunchArgument(name, default_value='', description=text) for name, text in described.items()),
        DeclareLaunchArgument('respawn', default_value='false', description='Start the bridge again if it ends'),
        OpaqueFunction(function=bridge),
    ])
