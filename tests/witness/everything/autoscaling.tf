resource "aws_lb_target_group" "web" {
  name     = "witness"
  port     = 80
  protocol = "HTTP"
  vpc_id   = aws_vpc.main.id
}

resource "aws_autoscaling_group" "on_demand" {
  name                    = "witness-on-demand"
  vpc_zone_identifier     = slice(aws_subnet.private[*].id, 0, var.edited ? 3 : 2)
  min_size                = 1
  max_size                = var.edited ? 5 : 3
  desired_capacity        = var.edited ? 3 : 2
  max_instance_lifetime   = var.edited ? 0 : 604800
  default_instance_warmup = var.edited ? 30 : 60
  termination_policies    = var.edited ? [] : ["OldestInstance"]
  enabled_metrics         = var.edited ? ["GroupMinSize"] : ["GroupMaxSize", "GroupTotalInstances"]
  suspended_processes     = var.edited ? ["AlarmNotification"] : ["AZRebalance"]
  target_group_arns       = var.edited ? [aws_lb_target_group.web.arn] : []

  launch_template {
    id      = aws_launch_template.workers.id
    version = aws_launch_template.workers.latest_version
  }

  instance_refresh {
    strategy = "Rolling"
    preferences {
      min_healthy_percentage = 100
      max_healthy_percentage = 110
    }
  }

  instance_maintenance_policy {
    min_healthy_percentage = var.edited ? 100 : 90
    max_healthy_percentage = 120
  }

  warm_pool {
    min_size = var.edited ? 1 : 0
  }

  tag {
    key                 = "kubernetes.io/cluster/witness"
    value               = var.edited ? "shared" : "owned"
    propagate_at_launch = true
  }
}

resource "aws_autoscaling_lifecycle_hook" "drain" {
  name                   = "drain"
  autoscaling_group_name = aws_autoscaling_group.on_demand.name
  lifecycle_transition   = "autoscaling:EC2_INSTANCE_TERMINATING"
  default_result         = "CONTINUE"
  heartbeat_timeout      = var.edited ? 600 : 300
}

resource "aws_autoscaling_group" "spot" {
  name                = "witness-spot"
  vpc_zone_identifier = aws_subnet.private[*].id
  min_size            = 1
  max_size            = 2
  capacity_rebalance  = !var.edited

  mixed_instances_policy {
    instances_distribution {
      on_demand_percentage_above_base_capacity = var.edited ? 25 : 0
      spot_allocation_strategy                 = "price-capacity-optimized"
    }

    launch_template {
      launch_template_specification {
        launch_template_id = aws_launch_template.workers.id
        version            = "$Latest"
      }
      override {
        instance_type = "m5.large"
      }
      override {
        instance_type = var.edited ? "m6i.large" : "m5a.large"
      }
    }
  }
}
